// An effect whose shader fits its profile only with a preshader. With PLACED, AT_NAME gives each parameter's register, and the
// profile has room for all of it.
#ifdef PLACED
#define AT(name) AT_##name
#define PROFILE ps_3_0
#else
#define AT(name)
#define PROFILE ps_2_0
#endif
float4 angles[12] AT(angles);
float4 tint AT(tint);
float gain AT(gain);

float4 waves(float4 t : TEXCOORD0) : COLOR {
    float4 sum = 0;
    for (int i = 0; i < 12; i++)
        sum += abs(frac(angles[i] * gain) - 0.5) * max(angles[i].wzyx, gain) + (angles[i] > 0 ? tint : 1);
    return t * sum + t.x * tint + t.y * saturate(dot(tint, angles[0]));
}

technique { pass { PixelShader = compile PROFILE waves(); } }
