/* Prints all that libvkd3d-shader tells about each file, one line for each, so that two libraries can be compared. */
#include "support.h"

static void print_signature(const char *side, const struct vkd3d_shader_signature *signature)
{
    for (unsigned int i = 0; i < signature->element_count; ++i)
    {
        const struct vkd3d_shader_signature_element *e = &signature->elements[i];
        printf("|%s %s%u stream %u sysval %u type %u register %d mask %x used %x precision %u", side,
                e->semantic_name, e->semantic_index, e->stream_index, e->sysval_semantic, e->component_type,
                (int)e->register_index, e->mask, e->used_mask, e->min_precision);
    }
}

static void scan(const struct vkd3d_shader_code *code, enum vkd3d_shader_source_type source)
{
    struct vkd3d_shader_scan_denormal_mode_info denormals = {VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DENORMAL_MODE_INFO};
    struct vkd3d_shader_scan_thread_group_size_info group
            = {VKD3D_SHADER_STRUCTURE_TYPE_SCAN_THREAD_GROUP_SIZE_INFO, &denormals};
    struct vkd3d_shader_scan_hull_shader_tessellation_info hull
            = {VKD3D_SHADER_STRUCTURE_TYPE_SCAN_HULL_SHADER_TESSELLATION_INFO, &group};
    struct vkd3d_shader_scan_combined_resource_sampler_info pairs
            = {VKD3D_SHADER_STRUCTURE_TYPE_SCAN_COMBINED_RESOURCE_SAMPLER_INFO, &hull};
    struct vkd3d_shader_scan_signature_info signatures = {VKD3D_SHADER_STRUCTURE_TYPE_SCAN_SIGNATURE_INFO, &pairs};
    struct vkd3d_shader_scan_descriptor_info descriptors
            = {VKD3D_SHADER_STRUCTURE_TYPE_SCAN_DESCRIPTOR_INFO, &signatures};
    struct vkd3d_shader_compile_option version = {VKD3D_SHADER_COMPILE_OPTION_API_VERSION, VKD3D_SHADER_API_VERSION_2_1};
    struct vkd3d_shader_compile_info info = {VKD3D_SHADER_STRUCTURE_TYPE_COMPILE_INFO, &descriptors, *code, source,
            VKD3D_SHADER_TARGET_NONE, &version, 1};
    struct vkd3d_shader_signature input;

    if (vkd3d_shader_scan(&info, NULL))
    {
        printf("|refused");
        return;
    }
    for (unsigned int i = 0; i < descriptors.descriptor_count; ++i)
    {
        const struct vkd3d_shader_descriptor_info *d = &descriptors.descriptors[i];
        printf("|descriptor %c%u space %u kind %u data %u flags %x count %d", "tubs"[d->type], d->register_index,
                d->register_space, d->resource_type, d->resource_data_type, d->flags, (int)d->count);
    }
    for (unsigned int i = 0; i < pairs.combined_sampler_count; ++i)
    {
        const struct vkd3d_shader_combined_resource_sampler_info *p = &pairs.combined_samplers[i];
        printf("|pair t%u space %u s%d space %u", p->resource_index, p->resource_space, (int)p->sampler_index,
                p->sampler_space);
    }
    print_signature("input", &signatures.input);
    print_signature("output", &signatures.output);
    print_signature("patch", &signatures.patch_constant);
    printf("|hull %u %u|group %u %u %u|denormals %u %u %u", hull.output_primitive, hull.partitioning, group.x, group.y,
            group.z, denormals.f16_denormal_mode, denormals.f32_denormal_mode, denormals.f64_denormal_mode);
    vkd3d_shader_free_scan_descriptor_info(&descriptors);
    vkd3d_shader_free_scan_signature_info(&signatures);
    vkd3d_shader_free_scan_combined_resource_sampler_info(&pairs);
    if (source != VKD3D_SHADER_SOURCE_D3D_BYTECODE && !vkd3d_shader_parse_input_signature(code, &input, NULL))
    {
        print_signature("parsed", &input);
        vkd3d_shader_free_shader_signature(&input);
    }
}

static void print_words(const char *label, const void *words, size_t size)
{
    printf("|%s", label);
    for (size_t i = 0; i < size / 4; ++i)
        printf(" %x", ((const uint32_t *)words)[i]);
}

#define PRINT_ROOT_SIGNATURE(desc, range_type) \
    printf("|flags %x", (desc).flags); \
    for (unsigned int i = 0; i < (desc).parameter_count; ++i) \
    { \
        __auto_type p = &(desc).parameters[i]; \
        printf("|parameter %u visibility %u", p->parameter_type, p->shader_visibility); \
        if (p->parameter_type == VKD3D_SHADER_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE) \
            print_words("table", p->u.descriptor_table.descriptor_ranges, \
                    p->u.descriptor_table.descriptor_range_count * sizeof(struct range_type)); \
        else if (p->parameter_type == VKD3D_SHADER_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS) \
            print_words("constants", &p->u.constants, sizeof(p->u.constants)); \
        else \
            print_words("descriptor", &p->u.descriptor, sizeof(p->u.descriptor)); \
    } \
    print_words("samplers", (desc).static_samplers, (desc).static_sampler_count * sizeof(*(desc).static_samplers))

static void print_root_signature(const struct vkd3d_shader_versioned_root_signature_desc *desc)
{
    struct vkd3d_shader_code serialized;

    if (desc->version == VKD3D_SHADER_ROOT_SIGNATURE_VERSION_1_0)
    {
        PRINT_ROOT_SIGNATURE(desc->u.v_1_0, vkd3d_shader_descriptor_range);
    }
    else
    {
        PRINT_ROOT_SIGNATURE(desc->u.v_1_1, vkd3d_shader_descriptor_range1);
    }
    if (!vkd3d_shader_serialize_root_signature(desc, &serialized, NULL))
    {
        print_words("serialized", serialized.code, serialized.size);
        vkd3d_shader_free_shader_code(&serialized);
    }
}

static void root_signature(const struct vkd3d_shader_code *code)
{
    struct vkd3d_shader_versioned_root_signature_desc desc, converted;

    if (vkd3d_shader_parse_root_signature(code, &desc, NULL))
    {
        printf("|no root signature");
        return;
    }
    print_root_signature(&desc);
    CHECK(!vkd3d_shader_convert_root_signature(&converted, 3 - desc.version, &desc));
    print_root_signature(&converted);
    vkd3d_shader_free_root_signature(&converted);
    vkd3d_shader_free_root_signature(&desc);
}

static void container(const struct vkd3d_shader_code *code)
{
    struct vkd3d_shader_dxbc_desc desc;
    struct vkd3d_shader_code serialized;
    bool has_root_signature = false;

    if (vkd3d_shader_parse_dxbc(code, 0, &desc, NULL))
    {
        printf("|no container");
        return;
    }
    printf("|container %x %x %u %zu", desc.tag, desc.checksum[3], desc.version, desc.size);
    for (size_t i = 0; i < desc.section_count; ++i)
    {
        const struct vkd3d_shader_dxbc_section_desc *s = &desc.sections[i];
        printf("|part %.4s %td %zu", (const char *)&s->tag, (char *)s->data.code - (char *)code->code, s->data.size);
        has_root_signature |= !memcmp(&s->tag, "RTS0", 4);
    }
    CHECK(!vkd3d_shader_serialize_dxbc(desc.section_count, desc.sections, &serialized, NULL));
    print_words("signed", serialized.code, 32);
    vkd3d_shader_free_shader_code(&serialized);
    vkd3d_shader_free_dxbc(&desc);
    if (has_root_signature)
        root_signature(code);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; ++i)
    {
        struct vkd3d_shader_code code = read_file(argv[i]);

        printf("%s", argv[i]);
        if (strstr(argv[i], ".d3dbc"))
            scan(&code, VKD3D_SHADER_SOURCE_D3D_BYTECODE);
        else
            container(&code);
        if (strstr(argv[i], ".dxbc") || strstr(argv[i], ".dxil"))
            scan(&code, strstr(argv[i], ".dxil") ? VKD3D_SHADER_SOURCE_DXBC_DXIL : VKD3D_SHADER_SOURCE_DXBC_TPF);
        printf("\n");
        fflush(stdout);
        free((void *)code.code);
    }
    return 0;
}
