// -T ps_6_5
RaytracingAccelerationStructure scene;
float main(float3 origin : ORIGIN) : SV_Target
{
    RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
    RayDesc ray = { origin, 0, float3(0, 0, 1), 100 };
    query.TraceRayInline(scene, 0, 255, ray);
    query.Proceed();
    return query.CommittedRayT();
}
