// -T hs_5_0
struct Point { float4 position : POSITION; };
struct Factors { float edges[2] : SV_TessFactor; };
Factors factors(InputPatch<Point, 2> points) { Factors all = { 1, points[0].position.w }; return all; }
[domain("isoline")] [partitioning("fractional_odd")] [outputtopology("line")]
[outputcontrolpoints(2)] [patchconstantfunc("factors")]
Point main(InputPatch<Point, 2> points, uint id : SV_OutputControlPointID) { return points[1 - id]; }
