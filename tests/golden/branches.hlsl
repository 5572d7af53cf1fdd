// -T ps_4_0
int mode;
float main(float a : TEXCOORD) : SV_Target
{
    [branch] if (a < 0)
        return 0;
    [forcecase] switch (mode) {
    case 1: case 2: a *= 2; break;
    default: a = 1 - a; break;
    }
    return a;
}
