/* The same driver as src/lib.rs, through dxshift.h. */
#include <dxshift.h>
#include <peer.h>
#include <stdio.h>
#include <string.h>

enum { PROFILES = 64 };

/* Options are parsed once and kept, as the manual advises. */
static DxshiftOptions *options_for(const char *profile) {
    static struct { char profile[32]; DxshiftOptions *options; } known[PROFILES];
    for (int at = 0; *profile && at < PROFILES; at++) {
        if (!known[at].options) {
            snprintf(known[at].profile, sizeof known[at].profile, "%s", profile);
            known[at].options = dxshift_options_new((const char *[]){"-T", profile}, 2, NULL, NULL);
        }
        if (!strcmp(known[at].profile, profile))
            return known[at].options;
    }
    return NULL;
}

int peer_translate(const struct peer_job *job) {
    DxshiftOptions *options = options_for(job->profile);
    const char *name = *job->profile ? "shader.hlsl" : "shader.wgsl";
    DxshiftResult *result = dxshift_translate(job->data, job->size, name, job->target, options);
    int status = result->status == DXSHIFT_STATUS_OK ? PEER_OK : PEER_FAIL;
    job->emit(result->data, result->size);
    dxshift_result_free(result);
    return status;
}
