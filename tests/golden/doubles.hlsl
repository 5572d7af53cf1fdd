// -T cs_5_0
RWStructuredBuffer<double> numbers;
[numthreads(1, 1, 1)] void main() { numbers[0] = numbers[1] * 0.5 + 1; }
