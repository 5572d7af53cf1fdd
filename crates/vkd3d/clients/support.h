/* What the clients share. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vkd3d_shader.h>

#define CHECK(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), exit(1)))

static inline struct vkd3d_shader_code read_file(const char *path)
{
    FILE *file = fopen(path, "rb");

    CHECK(file && !fseek(file, 0, SEEK_END));
    size_t size = ftell(file);
    void *bytes = malloc(size);
    rewind(file);
    CHECK(fread(bytes, 1, size, file) == size);
    fclose(file);
    return (struct vkd3d_shader_code){bytes, size};
}
