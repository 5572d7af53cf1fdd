// /T vs_3_0
// Each number of a uniform has a b or an i register of its own.
struct Light { bool is_on; int rounds; float4 colour; };
Light light;
int4 counts;
bool flags[4] : register(b2);
bool short_branch, kept_branch;
float4 main(float4 p : POSITION) : POSITION {
    if (short_branch) p *= p;
    [branch] if (kept_branch) p += 1;
    if (flags[2]) p *= 3;
    for (int i = 0; i < light.rounds; i++) p *= light.colour;
    for (int j = 0; j < counts.y; j++) p *= p;
    return p;
}
