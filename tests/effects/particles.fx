// fx_4_0
// In the manner of Direct3D 10's samples: state objects, stream output, and parameters as uniform arguments.
Texture2D g_tx; Texture2DArray g_arr; Texture1D g_rnd; Buffer<float4> g_buf; TextureCube cube; Texture2D many[3];
cbuffer cbOnce { float4 g_Ambient = float4(.1,.1,.1,1); float3 g_Dir[3]; int g_n; bool g_b = true; static const float3 corners[2] = { float3(-1,1,0), float3(1,1,0) }; };
cbuffer cbImmutable { float3 g_positions[4] = { float3(-1,1,0), float3(1,1,0), float3(-1,-1,0), float3(1,-1,0), }; };
tbuffer tb { matrix g_bones[16]; }; matrix WVP : WORLDVIEWPROJECTION; row_major float3x4 R; float g_t;
SamplerState sam { Filter = MIN_MAG_MIP_LINEAR; AddressU = Wrap; AddressV = Wrap; BorderColor = float4(0,0,0,0); MaxLOD = 3.402823466e+38f; };
SamplerComparisonState cmp { Filter = COMPARISON_MIN_MAG_LINEAR_MIP_POINT; ComparisonFunc = LESS; };
DepthStencilState D { DepthEnable = TRUE; DepthWriteMask = ZERO; DepthFunc = LESS_EQUAL; StencilEnable = true; StencilReadMask = 0xFFFFFFFF; FrontFaceStencilFunc = Always; BackFaceStencilDepthFail = Decr; };
BlendState B { AlphaToCoverageEnable = FALSE; BlendEnable[0] = TRUE; SrcBlend = SRC_ALPHA; DestBlend = ONE; BlendOp = ADD; RenderTargetWriteMask[0] = 0x0F; };
RasterizerState Rs { CullMode = NONE; MultisampleEnable = TRUE; FillMode = Wireframe; SlopeScaledDepthBias = 1.5f; };
struct P { float3 pos : POSITION; float3 vel : NORMAL; float Timer : TIMER; uint Type : TYPE; };
struct O { float4 p : SV_Position; float2 t : TEXCOORD0; float4 c : COLOR0; };
P Thru(P i) { return i; }
[maxvertexcount(8)] void Adv(point P i[1], inout PointStream<P> s) { i[0].pos += i[0].vel * g_t; if (i[0].Timer > 0) s.Append(i[0]); }
O VS(float4 p : POSITION, float3 n : NORMAL, uint4 b : BONES, uniform int lights, uniform bool tex) { O o; o.p = mul(mul(p, g_bones[b.x & 15]), WVP); o.c = g_Ambient; for (int i = 0; i < lights; i++) o.c += max(0, dot(n, g_Dir[i])); o.t = tex ? g_positions[b.y & 3].xy : corners[b.z & 1].xy; return o; }
float4 PS(O i, uniform Texture2D t, uniform SamplerState s, uniform float k) : SV_Target { return t.Sample(s, i.t) * i.c * k + many[1].SampleCmpLevelZero(cmp, i.t, .5); }
VertexShader vsThru = CompileShader(vs_4_0, Thru());
GeometryShader so = ConstructGSWithSO(CompileShader(gs_4_0, Adv()), "POSITION.xyz; NORMAL.xyz; TIMER.x; TYPE.x");
technique10 Render { pass P0 { SetVertexShader(CompileShader(vs_4_0, VS(2, true))); SetGeometryShader(NULL); SetPixelShader(CompileShader(ps_4_0, PS(g_tx, sam, 2)));
 SetDepthStencilState(D, 0); SetBlendState(B, float4(0.0f, 0.0f, 0.0f, 0.0f), 0xFFFFFFFF); SetRasterizerState(Rs); }
 pass P1 { SetVertexShader(CompileShader(vs_4_0, VS(g_n, g_b))); SetPixelShader(CompileShader(ps_4_0, PS(many[2], sam, g_t * 2))); SetBlendState(NULL, float4(1, 1, 1, 1), -1); SetDepthStencilState(NULL, 0); } }
technique10 Advance { pass p0 { SetVertexShader(vsThru); SetGeometryShader(so); SetPixelShader(NULL); } }
