// -T gs_4_0
struct S { float4 a : SV_Position, b : B; };
[maxvertexcount(1)] void main(point S i[1], inout PointStream<S> o) { S s; s.a = 1; o.Append(s); }
