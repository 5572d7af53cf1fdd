// -T ps_5_0
float4 main(float4 sample:A,float4 linear_:B):SV_Target{float centroid=1,precise=2,shared=3,texture_=4;return sample+centroid+precise+shared;}
