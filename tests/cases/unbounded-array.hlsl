// -T ps_5_1 /enable_unbounded_descriptor_tables
Texture2D images[];
float4 main(uint index : INDEX) : SV_Target { return images[index].Load(0); }
