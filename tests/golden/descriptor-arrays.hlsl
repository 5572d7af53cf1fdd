// -T ps_5_1
Texture2D<float> images[2] : register(t3, space1);
float main(uint index : INDEX) : SV_Target { return images[NonUniformResourceIndex(index & 1)].Load(0); }
