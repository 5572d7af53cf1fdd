// fxc /T fx_2_0 sprite.fx /Fo sprite.fxo
float4x4 view_projection : VIEWPROJECTION;
float4 tint <string label = "Tint";> = {1, 0.5, 0.25, 1};
float gain = 2;
int style;
texture image;
sampler2D picker = sampler_state { Texture = <image>; MinFilter = Linear; AddressU = Clamp; };

void place(inout float4 position : POSITION, inout float2 uv : TEXCOORD0) {
    position = mul(position, view_projection);
}

float4 paint(float2 uv : TEXCOORD0, uniform bool is_textured) : COLOR {
    return (is_textured ? tex2D(picker, uv) : uv.xyxy) * (tint * gain);
}

PixelShader painters[2] = {compile ps_2_0 paint(false), compile ps_2_0 paint(true)};

technique Sprite {
    pass {
        CullMode = None;
        AlphaRef = (gain * 64);
        VertexShader = compile vs_2_0 place();
        PixelShader = (painters[style]);
    }
}
