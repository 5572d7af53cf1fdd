// Prints the parameters, techniques, passes and states that MojoShader finds in an effect, and runs each pass.
#define MOJOSHADER_EFFECT_SUPPORT
#define MOJOSHADER_NO_VERSION_INCLUDE
#include <mojoshader/mojoshader.h>
#include <stdio.h>

static void *bound[2];

static void *compile(const char *entry, const unsigned char *code, const unsigned size, const MOJOSHADER_swizzle *swizzles,
                     const unsigned swizzle_count, const MOJOSHADER_samplerMap *samplers, const unsigned sampler_count) {
  const MOJOSHADER_parseData *shader =
      MOJOSHADER_parse("glsl", entry, code, size, swizzles, swizzle_count, samplers, sampler_count, NULL, NULL, NULL);
  for (int at = 0; at < shader->error_count; at++) printf("shader error: %s\n", shader->errors[at].error);
  return (void *)shader;
}

static void keep(void *shader) { (void)shader; }
static MOJOSHADER_parseData *describe(void *shader) { return shader; }
static void bind(void *vertex, void *pixel) { bound[0] = vertex, bound[1] = pixel; }
static void get_bound(void **vertex, void **pixel) { *vertex = bound[0], *pixel = bound[1]; }
static void unmap(void) {}
static const char *last_error(void) { return ""; }

static void map(float **vertex_floats, int **vertex_ints, unsigned char **vertex_bools, float **pixel_floats,
                int **pixel_ints, unsigned char **pixel_bools) {
  static float floats[4 * 8192];
  static int ints[4 * 2048];
  static unsigned char bools[2048];
  *vertex_floats = *pixel_floats = floats, *vertex_ints = *pixel_ints = ints, *vertex_bools = *pixel_bools = bools;
}

static void print_value(const char *title, const MOJOSHADER_effectValue *value) {
  const MOJOSHADER_symbolTypeInfo *type = &value->type;
  printf("%s %s : %s, class %d, type %d, %ux%u[%u] =", title, value->name ? value->name : "",
         value->semantic ? value->semantic : "", type->parameter_class, type->parameter_type, type->rows, type->columns,
         type->elements);
  int is_sampler = type->parameter_type >= MOJOSHADER_SYMTYPE_SAMPLER && type->parameter_type <= MOJOSHADER_SYMTYPE_SAMPLERCUBE;
  for (unsigned at = 0; at < value->value_count; at++)
    is_sampler ? printf(" %d:%x", value->valuesSS[at].type, value->valuesSS[at].value.valuesI[0]) : printf(" %x", value->valuesI[at]);
  printf("\n");
}

static void print_annotations(const MOJOSHADER_effectAnnotation *annotations, unsigned count) {
  for (unsigned at = 0; at < count; at++) print_value("annotation", &annotations[at]);
}

static void run_technique(MOJOSHADER_effect *effect, const MOJOSHADER_effectTechnique *technique) {
  MOJOSHADER_effectStateChanges changes = {0};
  unsigned count;
  printf("technique %s\n", technique->name ? technique->name : "");
  print_annotations(technique->annotations, technique->annotation_count);
  MOJOSHADER_effectSetTechnique(effect, technique);
  MOJOSHADER_effectBegin(effect, &count, 0, &changes);
  for (unsigned number = 0; number < count; number++) {
    const MOJOSHADER_effectPass *pass = &technique->passes[number];
    printf("pass %s\n", pass->name ? pass->name : "");
    print_annotations(pass->annotations, pass->annotation_count);
    for (unsigned at = 0; at < pass->state_count; at++) {
      printf("%d ", pass->states[at].type);
      print_value("state", &pass->states[at].value);
    }
    MOJOSHADER_effectBeginPass(effect, number);
    for (int stage = 0; stage < 2; stage++)
      for (int at = 0; at < effect->object_count && bound[stage]; at++)
        if (effect->objects[at].type >= MOJOSHADER_SYMTYPE_PIXELSHADER && effect->objects[at].shader.shader == bound[stage])
          printf("it binds object %d\n", at);
    printf("with %u samplers\n", changes.sampler_state_change_count);
    MOJOSHADER_effectEndPass(effect);
  }
  MOJOSHADER_effectEnd(effect);
}

int main(int count, char **arguments) {
  static unsigned char content[16 << 20];
  FILE *file = count == 2 ? fopen(arguments[1], "rb") : NULL;
  if (!file) return fprintf(stderr, "usage: mojo-effect FILE\n"), 2;
  unsigned size = fread(content, 1, sizeof content, file);
  MOJOSHADER_effectShaderContext context = {compile, keep, keep, describe, bind, get_bound, map, unmap, last_error};
  MOJOSHADER_effect *effect = MOJOSHADER_compileEffect(content, size, NULL, 0, NULL, 0, &context);
  if (effect->error_count) return fprintf(stderr, "%s\n", effect->errors[0].error), 1;
  for (int at = 0; at < effect->param_count; at++) {
    print_value("parameter", &effect->params[at].value);
    print_annotations(effect->params[at].annotations, effect->params[at].annotation_count);
  }
  for (int at = 0; at < effect->technique_count; at++) run_technique(effect, &effect->techniques[at]);
  return 0;
}
