// -T vs_4_0
void main(float4 a : A, uint instance : SV_InstanceID, out float4 position : SV_Position,
          out float2 distances : SV_ClipDistance, out uint id : ID)
{
    position = a;
    distances = a.xy;
    id = instance;
}
