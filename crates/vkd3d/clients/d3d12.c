/* Dispatches and draws through libvkd3d, the Direct3D 12 runtime. The arguments are the compute, vertex and pixel
 * shaders of pipeline.hlsl. */
#define COBJMACROS
#define INITGUID
#define WIDL_C_INLINE_WRAPPERS
#include <vkd3d_windows.h>
#include <vkd3d_utils.h>
#include "support.h"

#define MUST(call) CHECK(SUCCEEDED(call))
enum { SLOT = 65536, ROW = 256 };

static ID3D12Device *device;
static ID3D12GraphicsCommandList *list;

static D3D12_RESOURCE_DESC buffer_of(UINT64 size, D3D12_RESOURCE_FLAGS flags)
{
    return (D3D12_RESOURCE_DESC){D3D12_RESOURCE_DIMENSION_BUFFER, 0, size, 1, 1, 1, DXGI_FORMAT_UNKNOWN, {1, 0},
            D3D12_TEXTURE_LAYOUT_ROW_MAJOR, flags};
}

static ID3D12Resource *committed(D3D12_HEAP_TYPE type, D3D12_RESOURCE_DESC desc, D3D12_RESOURCE_STATES state)
{
    ID3D12Resource *resource;

    MUST(ID3D12Device_CreateCommittedResource(device, &(D3D12_HEAP_PROPERTIES){type}, D3D12_HEAP_FLAG_NONE, &desc,
            state, NULL, &IID_ID3D12Resource, (void **)&resource));
    return resource;
}

static ID3D12DescriptorHeap *descriptor_heap(D3D12_DESCRIPTOR_HEAP_TYPE type, D3D12_DESCRIPTOR_HEAP_FLAGS flags)
{
    D3D12_DESCRIPTOR_HEAP_DESC desc = {type, 8, flags};
    ID3D12DescriptorHeap *heap;

    MUST(ID3D12Device_CreateDescriptorHeap(device, &desc, &IID_ID3D12DescriptorHeap, (void **)&heap));
    return heap;
}

static void to_copy_source(ID3D12Resource *resource, D3D12_RESOURCE_STATES before)
{
    D3D12_RESOURCE_BARRIER barrier = {.Transition = {resource, 0, before, D3D12_RESOURCE_STATE_COPY_SOURCE}};

    ID3D12GraphicsCommandList_ResourceBarrier(list, 1, &barrier);
}

static ID3D12RootSignature *root_signature(void)
{
    D3D12_DESCRIPTOR_RANGE ranges[] = {{D3D12_DESCRIPTOR_RANGE_TYPE_SRV, 2, 0, 0, 0},
            {D3D12_DESCRIPTOR_RANGE_TYPE_UAV, 1, 2, 0, 2}};
    D3D12_ROOT_PARAMETER parameters[] = {{D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS, .Constants = {0, 0, 2}},
            {D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE, .DescriptorTable = {2, ranges}},
            {D3D12_ROOT_PARAMETER_TYPE_UAV, .Descriptor = {0, 0}}};
    D3D12_ROOT_SIGNATURE_DESC desc = {3, parameters};
    ID3D12RootSignature *signature;
    ID3DBlob *blob;

    MUST(D3D12SerializeRootSignature(&desc, D3D_ROOT_SIGNATURE_VERSION_1_0, &blob, NULL));
    MUST(ID3D12Device_CreateRootSignature(device, 0, ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob),
            &IID_ID3D12RootSignature, (void **)&signature));
    ID3D10Blob_Release(blob);
    return signature;
}

static D3D12_SHADER_BYTECODE shader(const char *path)
{
    struct vkd3d_shader_code code = read_file(path);

    return (D3D12_SHADER_BYTECODE){code.code, code.size};
}

static void finish(void)
{
    ID3D12CommandQueue *queue;
    ID3D12Fence *fence;

    MUST(ID3D12Device_CreateCommandQueue(device, &(D3D12_COMMAND_QUEUE_DESC){0}, &IID_ID3D12CommandQueue, (void **)&queue));
    MUST(ID3D12Device_CreateFence(device, 0, D3D12_FENCE_FLAG_NONE, &IID_ID3D12Fence, (void **)&fence));
    MUST(ID3D12GraphicsCommandList_Close(list));
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList **)&list);
    MUST(ID3D12CommandQueue_Signal(queue, fence, 1));
    MUST(ID3D12Fence_SetEventOnCompletion(fence, 1, NULL));
}

int main(int argc, char **argv)
{
    const struct { uint32_t scale; float shade; } constants = {100, 0.5f};
    const D3D12_RESOURCE_FLAGS writable = D3D12_RESOURCE_FLAG_ALLOW_UNORDERED_ACCESS;
    ID3D12PipelineState *compute, *graphics;
    ID3D12CommandAllocator *allocator;
    ID3D12Resource *results;
    ID3D12Heap *heap;
    uint32_t *words;

    CHECK(argc == 4);
    MUST(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device));
    MUST(ID3D12Device_CreateCommandAllocator(device, 0, &IID_ID3D12CommandAllocator, (void **)&allocator));
    MUST(ID3D12Device_CreateCommandList(device, 0, 0, allocator, NULL, &IID_ID3D12GraphicsCommandList, (void **)&list));

    D3D12_HEAP_DESC heap_desc = {2 * SLOT, {D3D12_HEAP_TYPE_DEFAULT}, 0, D3D12_HEAP_FLAG_ALLOW_ONLY_BUFFERS};
    D3D12_RESOURCE_DESC results_desc = buffer_of(ROW, writable);
    MUST(ID3D12Device_CreateHeap(device, &heap_desc, &IID_ID3D12Heap, (void **)&heap));
    MUST(ID3D12Device_CreatePlacedResource(device, heap, SLOT, &results_desc, D3D12_RESOURCE_STATE_UNORDERED_ACCESS,
            NULL, &IID_ID3D12Resource, (void **)&results));
    ID3D12Resource *numbers = committed(D3D12_HEAP_TYPE_UPLOAD, buffer_of(ROW, 0), D3D12_RESOURCE_STATE_GENERIC_READ);
    ID3D12Resource *readback = committed(D3D12_HEAP_TYPE_READBACK, buffer_of(SLOT, 0), D3D12_RESOURCE_STATE_COPY_DEST);
    ID3D12Resource *counted = committed(D3D12_HEAP_TYPE_DEFAULT, buffer_of(SLOT, writable), D3D12_RESOURCE_STATE_COPY_DEST);
    D3D12_RESOURCE_DESC target_desc = {D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0, 2, 2, 1, 1, DXGI_FORMAT_R32G32B32A32_FLOAT,
            {1, 0}, 0, D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET};
    ID3D12Resource *target = committed(D3D12_HEAP_TYPE_DEFAULT, target_desc, D3D12_RESOURCE_STATE_RENDER_TARGET);
    MUST(ID3D12Resource_Map(numbers, 0, NULL, (void **)&words));
    memcpy(words, (uint32_t[]){2, 3, 5, 7}, 16);
    ID3D12Resource_Unmap(numbers, 0, NULL);
    /* The counter starts at 2. */
    ID3D12GraphicsCommandList_CopyBufferRegion(list, counted, 4096, numbers, 0, 4);
    D3D12_RESOURCE_BARRIER filled
            = {.Transition = {counted, 0, D3D12_RESOURCE_STATE_COPY_DEST, D3D12_RESOURCE_STATE_UNORDERED_ACCESS}};
    ID3D12GraphicsCommandList_ResourceBarrier(list, 1, &filled);

    /* The table starts at the heap's fourth descriptor, so the shaders must add an offset. */
    ID3D12DescriptorHeap *views
            = descriptor_heap(D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV, D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE);
    size_t step = ID3D12Device_GetDescriptorHandleIncrementSize(device, D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV);
    size_t first = ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(views).ptr + 3 * step;
    D3D12_GPU_DESCRIPTOR_HANDLE table = {ID3D12DescriptorHeap_GetGPUDescriptorHandleForHeapStart(views).ptr + 3 * step};
    D3D12_SHADER_RESOURCE_VIEW_DESC srv = {DXGI_FORMAT_R32_UINT, D3D12_SRV_DIMENSION_BUFFER,
            D3D12_DEFAULT_SHADER_4_COMPONENT_MAPPING, .Buffer = {0, 4}};
    D3D12_UNORDERED_ACCESS_VIEW_DESC uav = {DXGI_FORMAT_UNKNOWN, D3D12_UAV_DIMENSION_BUFFER, .Buffer = {0, 16, 4, 4096}};
    ID3D12Device_CreateShaderResourceView(device, numbers, &srv, (D3D12_CPU_DESCRIPTOR_HANDLE){first + step});
    ID3D12Device_CreateUnorderedAccessView(device, counted, counted, &uav, (D3D12_CPU_DESCRIPTOR_HANDLE){first + 2 * step});
    D3D12_CPU_DESCRIPTOR_HANDLE rtv
            = ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(descriptor_heap(D3D12_DESCRIPTOR_HEAP_TYPE_RTV, 0));
    ID3D12Device_CreateRenderTargetView(device, target, NULL, rtv);

    ID3D12RootSignature *signature = root_signature();
    D3D12_COMPUTE_PIPELINE_STATE_DESC compute_desc = {signature, shader(argv[1])};
    D3D12_GRAPHICS_PIPELINE_STATE_DESC graphics_desc = {signature, shader(argv[2]), shader(argv[3]),
            .BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL, .SampleMask = ~0u,
            .RasterizerState = {D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE},
            .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE, .NumRenderTargets = 1,
            .RTVFormats = {target_desc.Format}, .SampleDesc = {1, 0}};
    MUST(ID3D12Device_CreateComputePipelineState(device, &compute_desc, &IID_ID3D12PipelineState, (void **)&compute));
    MUST(ID3D12Device_CreateGraphicsPipelineState(device, &graphics_desc, &IID_ID3D12PipelineState, (void **)&graphics));

    ID3D12GraphicsCommandList_SetDescriptorHeaps(list, 1, &views);
    ID3D12GraphicsCommandList_SetPipelineState(list, compute);
    ID3D12GraphicsCommandList_SetComputeRootSignature(list, signature);
    ID3D12GraphicsCommandList_SetComputeRoot32BitConstants(list, 0, 2, &constants, 0);
    ID3D12GraphicsCommandList_SetComputeRootDescriptorTable(list, 1, table);
    ID3D12GraphicsCommandList_SetComputeRootUnorderedAccessView(list, 2, ID3D12Resource_GetGPUVirtualAddress(results));
    ID3D12GraphicsCommandList_Dispatch(list, 1, 1, 1);

    ID3D12GraphicsCommandList_SetPipelineState(list, graphics);
    ID3D12GraphicsCommandList_SetGraphicsRootSignature(list, signature);
    ID3D12GraphicsCommandList_SetGraphicsRoot32BitConstants(list, 0, 2, &constants, 0);
    ID3D12GraphicsCommandList_SetGraphicsRootDescriptorTable(list, 1, table);
    ID3D12GraphicsCommandList_ClearRenderTargetView(list, rtv, (float[]){9, 9, 9, 9}, 0, NULL);
    ID3D12GraphicsCommandList_OMSetRenderTargets(list, 1, &rtv, FALSE, NULL);
    ID3D12GraphicsCommandList_RSSetViewports(list, 1, &(D3D12_VIEWPORT){0, 0, 2, 2, 0, 1});
    ID3D12GraphicsCommandList_RSSetScissorRects(list, 1, &(D3D12_RECT){0, 0, 2, 2});
    ID3D12GraphicsCommandList_IASetPrimitiveTopology(list, D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
    ID3D12GraphicsCommandList_DrawInstanced(list, 3, 1, 0, 0);

    to_copy_source(results, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
    to_copy_source(counted, D3D12_RESOURCE_STATE_UNORDERED_ACCESS);
    to_copy_source(target, D3D12_RESOURCE_STATE_RENDER_TARGET);
    D3D12_TEXTURE_COPY_LOCATION from = {target}, to = {readback, D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT,
            .PlacedFootprint = {2 * ROW, {target_desc.Format, 2, 2, 1, ROW}}};
    ID3D12GraphicsCommandList_CopyBufferRegion(list, readback, 0, results, 0, 16);
    ID3D12GraphicsCommandList_CopyBufferRegion(list, readback, 16, counted, 8, 16);
    ID3D12GraphicsCommandList_CopyBufferRegion(list, readback, 32, counted, 4096, 4);
    ID3D12GraphicsCommandList_CopyTextureRegion(list, &to, 0, 0, 0, &from, NULL);
    finish();

    MUST(ID3D12Resource_Map(readback, 0, NULL, (void **)&words));
    CHECK(!memcmp(words, (uint32_t[]){200, 301, 502, 703, 7, 7, 7, 7, 6}, 36));
    CHECK(!memcmp(words + 2 * ROW / 4, (float[]){0.25f, 0.25f, 0.5f, 2, 0.75f, 0.25f, 0.5f, 3}, 32));
    CHECK(!memcmp(words + 3 * ROW / 4, (float[]){0.25f, 0.75f, 0.5f, 2, 9, 9, 9, 9}, 32));
    return 0;
}
