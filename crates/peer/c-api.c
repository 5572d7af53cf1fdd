/* The same driver as src/lib.rs, through dxshift.h. */
#include <dxshift.h>
#include <peer.h>
#include <stdio.h>
#include <string.h>

int peer_translate(const struct peer_job *job) {
    /* Options are parsed once and kept, as the manual advises. */
    static DxshiftOptions *options;
    static char parsed[16];
    if (*job->profile && strcmp(parsed, job->profile)) {
        dxshift_options_free(options);
        options = dxshift_options_new((const char *[]){"-T", job->profile}, 2, NULL, NULL);
        snprintf(parsed, sizeof parsed, "%s", job->profile);
    }
    const char *name = *job->profile ? "shader.hlsl" : "shader.wgsl";
    DxshiftResult *result = dxshift_translate(job->data, job->size, name, job->target, options);
    int status = result->status == DXSHIFT_STATUS_OK ? PEER_OK : PEER_FAIL;
    job->emit(result->data, result->size);
    dxshift_result_free(result);
    return status;
}
