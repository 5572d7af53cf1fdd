// fx_2_0
// Each pass has work that depends on parameters alone. With PLACED, AT_NAME gives each parameter's register.
#ifdef PLACED
#define AT(name) AT_##name
#else
#define AT(name)
#endif
float4 v AT(v);
float4 w AT(w);
float f AT(f);
float4x3 m AT(m);
float4 table[4] AT(table);

float4 arithmetic(float4 t : TEXCOORD0) : COLOR {
    return t * (v * f - w / (abs(v) + 1)) + float4(mul(v, m), dot(v.zx, w.yw)) + min(v, w) * max(v.x, w.y) + t.x * w;
}

float4 functions(float4 t : TEXCOORD0) : COLOR {
    float4 a = float4(sin(f), cos(v.x), exp(frac(v.y)), log(abs(v.z) + 1));
    float4 b = float4(asin(frac(f)), acos(frac(w.x)), atan(w.y), atan2(v.x, w.z));
    return t * a + t.y * b + t.z * float4(sqrt(abs(f)), normalize(w.xyz + 9)) + pow(frac(w.w) + 1, 1.5);
}

float4 choices(float4 t : TEXCOORD0) : COLOR {
    float4 sum = t * (v >= w ? v : -w) + step(v, f) + floor(w * 3) + saturate(f) * sign(v) + fmod(f, 0.3);
    [branch] if (v.x * 2 > w.x) sum += sqrt(abs(t));
    [branch] if (v.x * 2 <= w.x) sum *= t.yzwx;
    return sum;
}

void indices(inout float4 p : POSITION, out float4 t : TEXCOORD0) {
    float4 computed[3] = {v * 2, w + f, v * w};
    int own = frac(p.x * 0.37) * 3, known = frac(f) * 3;
    t = computed[own] + table[known] * 2 + table[known + 1].y;
    [loop] for (int step = 0; step < known + 2; step++) t = t * 0.5 + p;
}

technique Preshaders {
    pass Arithmetic { PixelShader = compile ps_2_0 arithmetic(); }
    pass Functions { PixelShader = compile ps_3_0 functions(); }
    pass Choices { PixelShader = compile ps_3_0 choices(); }
    pass Indices { VertexShader = compile vs_3_0 indices(); }
}
