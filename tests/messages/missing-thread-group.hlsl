// -T cs_5_0
void main() {}
