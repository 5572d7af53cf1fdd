// -T ps_4_0
float main(float a : TEXCOORD) : SV_Target
{
    [loop] for (int i = 0; i < 20; i++) {
        if (a > 100)
            break;
        a += i;
    }
    return a;
}
