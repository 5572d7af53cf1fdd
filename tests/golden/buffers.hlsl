// -T cs_5_0
struct Particle { float2 position; uint age; };
StructuredBuffer<Particle> particles;
AppendStructuredBuffer<uint> alive;
RWByteAddressBuffer raw;
[numthreads(32, 1, 1)] void main(uint id : SV_DispatchThreadID)
{
    alive.Append(particles[id].age);
    raw.Store2(8 * id, asuint(particles[id].position));
}
