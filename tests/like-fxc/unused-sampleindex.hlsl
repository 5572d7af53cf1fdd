// /T ps_5_0
// Dead code does not make a shader run for each sample.
float4 main(float4 c : COLOR, uint s : SV_SampleIndex) : SV_Target { uint dead = s + 1; return c; }
