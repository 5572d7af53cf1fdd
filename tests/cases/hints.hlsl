// -T cs_6_0
RWStructuredBuffer<uint> words;
cbuffer Counts { uint first; uint second; };

[numthreads(8, 1, 1)]
void main(uint thread : SV_DispatchThreadID) {
  uint word = thread;
  [branch] if (first > 3) word = words[20] * 3;
  [flatten] if (second > 4) words[30 + thread] = word;
  [loop] for (uint round = 0; round < (first & 7); round++) word = word * 3 + words[20 + round];
  [branch] switch (second) {
    case 1: words[40 + thread] = 1; break;
    case 2: words[50 + thread] = word; break;
  }
  [flatten] switch (first) {
    case 1: words[60 + thread] = 1; break;
    case 7: words[70 + thread] = word; break;
  }
  [loop] do { word >>= 3; } while (word > 9);
  words[thread] = word;
}
