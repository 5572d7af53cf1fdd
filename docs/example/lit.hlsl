// A painted brick wall under one lamp, in fog.
float3 paint, lampPosition, lampColour, eye, fogColour;

float noise(float2 cell) { return frac(sin(dot(cell, float2(12.9, 78.2))) * 437.5); }

float4 main(float2 uv : TEXCOORD0, float3 world : TEXCOORD1, float3 normal : NORMAL) : SV_Target
{
    float2 grid = uv * float2(3, 8);
    grid.x += 0.5 * floor(grid.y);
    float isBrick = all(frac(grid) > float2(0.05, 0.12));
    float3 albedo = lerp(0.8, paint * (0.6 + 0.4 * noise(floor(grid))), isBrick);

    float3 toLamp = normalize(lampPosition - world), toEye = normalize(eye - world);
    float diffuse = saturate(dot(normalize(normal), toLamp));
    float gloss = pow(saturate(dot(normalize(normal), normalize(toLamp + toEye))), 40);
    float3 lit = (albedo * diffuse + 0.3 * gloss) * lampColour;
    return float4(lerp(fogColour, lit, exp(-0.1 * distance(eye, world))), 1);
}
