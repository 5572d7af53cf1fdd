// -T vs_4_0_level_9_1
float4 main() : A { return 0; }
