// fx_2_0
// States that depend on parameters. No expression reads two of one size, so both compilers give them the same registers.
float4 v;
float4x3 m;
float4 table[5];

float4 pick(float4 a) {
    if (a.x > a.y) return a.wzyx;
    if (a.z < 0) a *= 2; else a += 1;
    return a;
}

technique Expressions {
    pass {
        LightDiffuse[0] = (v * v.x - v.wzyx / (abs(v) + 1));
        LightDiffuse[1] = (float4(mul(v, m), dot(v.zx, v.yw)));
        LightDiffuse[2] = (floor(v * 3) + ceil(v.yzwx * 3) + trunc(v.zwxy * 3) + saturate(v) + sign(v));
        LightDiffuse[3] = (float4(sin(v.x), sqrt(abs(v.y)), exp(frac(v.z)), atan2(v.x, v.w)));
        LightDiffuse[4] = (v.x >= v.y && v.z != v.w ? v : -v);
        LightDiffuse[5] = (pick(v));
        LightDiffuse[6] = (table[frac(v.x) * 4] + table[4].x);
        LightDiffuse[7] = (lerp(v, normalize(v + 9), step(v.y, 0.5)) + fmod(v, 0.3));
    }
}
