// /T ps_5_0 /WX
// The loop ends though a branch chooses its counter, and the comparison with -1 gets no warning.
float4 main(float4 v : TEXCOORD) : SV_Target {
    int i = 0;
    [unroll] while (i < 40) {
        v.y += 0.5;
        if (v.y > 3) i = 41; else i++;
    }
    return float4(v.xy, i, asuint(v.z) == -1);
}
