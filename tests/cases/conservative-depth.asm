// Direct3D 11 refuses this: a conservative depth needs a centroid position.
ps_5_0
dcl_input_ps_siv linear noperspective v0.z, position
dcl_output oDepthGE
add oDepthGE, v0.z, l(0.1)
ret
