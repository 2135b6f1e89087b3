enum class Mode : unsigned char { slow, fast };

struct Body {
    float3 pos;
    float4 vel;
    short hits[2][2];
    int charge : 5;
};
