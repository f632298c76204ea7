// Made by coefficients.py: edit that instead.
#pragma once

#include <array>
#include <cstdint>

#include "compiler/math/floats.hpp"

// Coefficients start at degree 0. Each error is that of the whole function, before any rounding.
namespace skel::math::coefficients {

inline constexpr Numbers ln2{{0x1.62e43p-1, -0x1.05c61p-29}, {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}};
inline constexpr Numbers log2_e{{0x1.715476p+0, 0x1.4ae0cp-26},
                                {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56}};
inline constexpr Numbers log10_e{{0x1.bcb7b2p-2, -0x1.5b235ep-27},
                                 {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57}};
/// Both parts are positive, so that their products with an infinity do not cancel.
inline constexpr Numbers log10_2{{0x1.344134p-2, 0x1.09f79ep-26},
                                 {0x1.34413509f79fep-2, 0x1.e623e2566b02dp-55}};
inline constexpr Numbers half_pi{{0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50},
                                 {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}};
inline constexpr Numbers two_thirds{{0x1.555556p-1, -0x1.555556p-26},
                                    {0x1.5555555555555p-1, 0x1.5555555555555p-55}};

/// (e^r - 1 - r) / r^2 for |r| <= ln(2) / 2.
inline constexpr Numbers exp{
    {0x1.fffffcp-2, 0x1.555492p-3, 0x1.5558aep-5, 0x1.1239a6p-7, 0x1.6a52b4p-10},  // Error 2^-28.2.
    {0x1.000000000000ap-1, 0x1.555555555550ap-3, 0x1.5555555550767p-5, 0x1.1111111124c21p-7,
     0x1.6c16c1844b2f3p-10, 0x1.a01a01372cb3bp-13, 0x1.a01999d1fb089p-16, 0x1.71df0d4648c6cp-19,
     0x1.28ad9b871ba38p-22, 0x1.ada0bab977f1ap-26},  // Error 2^-57.9.
};

/// The same, for the relative error of e^r - 1.
inline constexpr Numbers expm1{
    {0x1p-1, 0x1.555556p-3, 0x1.5554f6p-5, 0x1.111004p-7, 0x1.6d3c96p-10, 0x1.a243dap-13},  // Error 2^-31.1.
    {0x1p-1, 0x1.5555555555559p-3, 0x1.5555555555556p-5, 0x1.111111110f626p-7, 0x1.6c16c16c162a7p-10,
     0x1.a01a01b0232efp-13, 0x1.a01a01a6476d3p-16, 0x1.71ddf7a68b7dbp-19, 0x1.27e4de2cea025p-22,
     0x1.af60055f7a41ep-26, 0x1.1f6c1f7a6686cp-29},  // Error 2^-61.7.
};

/// 2 (e^r - 1) / r for |r| <= ln(2) / 2.
inline constexpr Numbers fast_exp{
    {0x1.fffff6p+0, 0x1.fffdc6p-1, 0x1.555a6cp-2, 0x1.573a32p-4, 0x1.0fab36p-6},  // Error 2^-23.4.
    {},
};

/// (2^r - 1) / r for |r| <= 1/2.
inline constexpr Numbers exp2{
    {0x1.62e43p-1, 0x1.ebfbdcp-3, 0x1.c6af7cp-5, 0x1.3b2ddep-7, 0x1.5f0834p-10,
     0x1.416dep-13},  // Error 2^-28.3.
    {0x1.62e42fefa39efp-1, 0x1.ebfbdff82c59cp-3, 0x1.c6b08d704a0d5p-5, 0x1.3b2ab6fba11efp-7,
     0x1.5d87fe78b37dap-10, 0x1.4309130c02c84p-13, 0x1.ffcbfbfa04ac5p-17, 0x1.62bfcdd9df57p-20,
     0x1.b5260ae662998p-24, 0x1.e611a8a34af85p-28, 0x1.e8132d3abe7d4p-32},  // Error 2^-57.8.
};

/// 2 (2^r - 1) / r for |r| <= 1/2.
inline constexpr Numbers fast_exp2{
    {0x1.62e42ap+0, 0x1.ebf9c2p-2, 0x1.c6b6d8p-4, 0x1.3ce8d8p-6, 0x1.5bdbbep-9},  // Error 2^-23.3.
    {},
};

/// (sinh(x) - x) / x^3 in x^2, for |x| <= 0.3468.
inline constexpr Numbers sinh{
    {0x1.555556p-3, 0x1.110fbep-7, 0x1.a2e30ep-13},  // Error 2^-34.3.
    {0x1.5555555555559p-3, 0x1.111111110f623p-7, 0x1.a01a01b025ba1p-13, 0x1.71ddf79bd2e7p-19,
     0x1.af602145ce7b3p-26},  // Error 2^-61.7.
};

/// (cosh(x) - 1) / x^2, likewise.
inline constexpr Numbers cosh{
    {0x1p-1, 0x1.5554e6p-5, 0x1.6d4f1p-10},  // Error 2^-33.2.
    {0x1.000000000000cp-1, 0x1.555555554fd62p-5, 0x1.6c16c1863fd39p-10, 0x1.a01994f9e8f06p-16,
     0x1.28b1c3fca7a89p-22},  // Error 2^-58.0.
};

/// (tanh(x) - x) / x^3 in x^2, for |x| <= 0.75.
inline constexpr Numbers tanh{
    {-0x1.55554ap-2, 0x1.110ddap-3, -0x1.b98108p-5, 0x1.5f9074p-6, -0x1.f66208p-8,
     0x1.c8932ap-10},  // Error 2^-29.1.
    {-0x1.555555555554ap-2, 0x1.111111111046bp-3, -0x1.ba1ba1b97e3cep-5, 0x1.664f4863eb87fp-6,
     -0x1.226e31cc8ff0cp-7, 0x1.d6d3487747bcap-9, -0x1.7d9c7b1f11cc5p-10, 0x1.35196c1665529p-11,
     -0x1.f254309fa907cp-13, 0x1.87f08635dfe07p-14, -0x1.1a065841aa405p-15, 0x1.3e9302dcc08d4p-17,
     -0x1.8ef1bd6ca6137p-20},  // Error 2^-59.2.
};

/// tanh(x) / x as a ratio in x^2, for |x| <= 8.5. Error 2^-22.0.
inline constexpr Numbers tanh_numerator{{0x1.fffff8p-1, 0x1.07cdccp-3, 0x1.7c8a0cp-9, 0x1.6e5cp-17}, {}};
inline constexpr Numbers tanh_denominator{
    {0x1p+0, 0x1.d93bbep-2, 0x1.82fc5p-6, 0x1.e67078p-13, 0x1.ed6b6ep-23}, {}};

/// (ln(1 + f) - f) / f^2 for 1 + f within a factor of sqrt(2) of 1.
inline constexpr Numbers log{
    {-0x1.fffffap-2, 0x1.5556f2p-2, -0x1.0004aep-2, 0x1.98d31ap-3, -0x1.535a52p-3, 0x1.317fccp-3,
     -0x1.251626p-3, 0x1.660cb8p-4},  // Error 2^-25.0.
    {},
};

/// (2 atanh(s) - 2 s) / s^3 in s^2, for |s| <= 3 - 2 sqrt(2).
inline constexpr Numbers atanh{
    {0x1.55557ap-1, 0x1.995ed2p-2, 0x1.31e192p-2},  // Error 2^-30.2.
    {0x1.5555555555592p-1, 0x1.999999997fed9p-2, 0x1.24924941e7281p-2, 0x1.c71c520e2ff83p-3,
     0x1.74663e6ba401ap-3, 0x1.39a1bd021e8fp-3, 0x1.2f05a27ff4576p-3},  // Error 2^-59.5.
};

/// (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, likewise.
inline constexpr Numbers long_atanh{
    {0x1.999ap-2, 0x1.24527cp-2, 0x1.dfa298p-3},  // Error 2^-36.8.
    {0x1.9999999999b3p-2, 0x1.2492492457d6bp-2, 0x1.c71c722d670eep-3, 0x1.745ce9e2371cap-3,
     0x1.3b1eec6bd19c2p-3, 0x1.0f7fdcde63d93p-3, 0x1.0e43451c9f651p-3},  // Error 2^-66.3.
};

/// m^(-1/3) for m within a factor of sqrt(2) of 1.
inline constexpr Numbers inverse_cbrt{
    {0x1.dfe052p+0, -0x1.dca012p+0, 0x1.8faffep+0, -0x1.679c56p-1, 0x1.06e328p-3},  // Error 2^-14.7.
    {0x1.ffc948f251505p+0, -0x1.3e319905ff7d2p+1, 0x1.6564e4a3b08f3p+1, -0x1.e5e7103b66889p+0,
     0x1.66c1f9fa9c7cdp-1, -0x1.ba98b5f851b6dp-4},  // Error 2^-17.4.
};

/// (sin(x) - x) / x^3 in x^2, for |x| <= 0.795.
inline constexpr Numbers sin{
    {-0x1.555544p-3, 0x1.1106c2p-7, -0x1.9919ep-13},  // Error 2^-27.8.
    {-0x1.5555555555548p-3, 0x1.111111110f73p-7, -0x1.a01a019be9235p-13, 0x1.71de35552f98cp-19,
     -0x1.ae5e4b89b0a9cp-26, 0x1.5d8b57fb1394ap-33},  // Error 2^-57.9.
};

/// (cos(x) - 1) / x^2, likewise.
inline constexpr Numbers cos{
    {-0x1p-1, 0x1.55554ap-5, -0x1.6c0c0ep-10, 0x1.99db82p-16},  // Error 2^-32.7.
    {-0x1p-1, 0x1.555555555554bp-5, -0x1.6c16c16c15014p-10, 0x1.a01a019c8ef42p-16, -0x1.27e4f7f15e002p-22,
     0x1.1ee9dba26756fp-29, -0x1.8fa668db3fb88p-37},  // Error 2^-63.9.
};

/// (sin(x) - x) / x^3 in x^2, for |x| <= 1.585.
inline constexpr Numbers fast_sin{
    {-0x1.55554cp-3, 0x1.110edp-7, -0x1.9f6df2p-13, 0x1.5d92dp-19},  // Error 2^-27.1.
    {},
};

/// (asin(x) - x) / x^3 in x^2, for |x| <= 0.5.
inline constexpr Numbers asin{
    {0x1.5555c8p-3, 0x1.330204p-4, 0x1.747bb8p-5, 0x1.8c3e72p-6, 0x1.595c1cp-5},  // Error 2^-27.6.
    {0x1.555555555539p-3, 0x1.333333336e83cp-4, 0x1.6db6db4277e1dp-5, 0x1.f1c72c39d62bdp-6,
     0x1.6e89f42b117e2p-6, 0x1.1c6be2e2044fep-6, 0x1.c6fda9ed69523p-7, 0x1.8ec39236c6bb9p-7,
     0x1.abca94a955494p-8, 0x1.3ff7b8455566ep-6, -0x1.09d7971da4f58p-6,
     0x1.056ed0285276cp-5},  // Error 2^-55.9.
};

/// (atan(x) - x) / x^3 in x^2, for |x| <= 1.
inline constexpr Numbers atan{
    {-0x1.55553ep-2, 0x1.9991e4p-3, -0x1.242088p-3, 0x1.c08c8p-4, -0x1.580ap-4, 0x1.da2df4p-5, -0x1.fd86e4p-6,
     0x1.642ea6p-7, -0x1.d36afcp-10},  // Error 2^-28.5.
    {-0x1.5555555555526p-2,  0x1.99999999955b4p-3,  -0x1.249249237f58bp-3,
     0x1.c71c717fcff5p-4,    -0x1.745d11ae83c07p-4, 0x1.3b13669b23dc8p-4,
     -0x1.110e513134447p-4,  0x1.e1bba6fd6986ap-5,  -0x1.ae5e75a3e0a66p-5,
     0x1.82dae2780afbbp-5,   -0x1.59a41e044fde8p-5, 0x1.2c2e9fefba4f6p-5,
     -0x1.e9faee98adaa6p-6,  0x1.683deb7896f7dp-6,  -0x1.c7920776450ddp-7,
     0x1.d7bc6f6e51ef7p-8,   -0x1.7a3d1bad450d6p-9, 0x1.b3ffebb56457bp-11,
     -0x1.3f3ae4b6aa79ap-13, 0x1.bbf539183bdf4p-17},  // Error 2^-57.6.
};

/// erf(x) / x - 1 in x^2, for |x| <= 1.
inline constexpr Numbers erf{
    {0x1.06eba8p-3, -0x1.81273ep-2, 0x1.ce2ce6p-4, -0x1.b7f71ap-6, 0x1.53f222p-8, -0x1.a3513p-11,
     0x1.477106p-14},  // Error 2^-29.4.
    {0x1.06eba8214db68p-3, -0x1.812746b03799dp-2, 0x1.ce2f21a03f8b8p-4, -0x1.b82ce311a973fp-6,
     0x1.565bcceed8335p-8, -0x1.c02daeb693e95p-11, 0x1.f9a296a685171p-14, -0x1.f4c82df37ab94p-17,
     0x1.b96b4abbfeae5p-20, -0x1.5b8c10d746bafp-23, 0x1.d3dacdc8a3857p-27,
     -0x1.a2346339c6f3fp-31},  // Error 2^-56.0.
};

/// log2(erfc(1 + t)), for the error of erf(1 + t) until that rounds to 1.
inline constexpr Numbers log2_erfc{
    {-0x1.558eaep+1, -0x1.e75308p+1, -0x1.37661p+0, -0x1.e91264p-5, 0x1.c9125cp-7, -0x1.379d46p-9,
     0x1.999c9ep-13},  // Error 2^-27.7.
    {-0x1.558eada6637f3p+1, -0x1.e75328fe78c2cp+1, -0x1.37627e9b5d8f2p+0, -0x1.eb313685d6fc8p-5,
     0x1.da57640ca9694p-7, -0x1.7603d97f31fp-9, 0x1.6701a8988f003p-12, 0x1.3e3e4bdd50e69p-15,
     -0x1.492ae31aa34fcp-15, 0x1.d42e7e5a8115dp-17, -0x1.9cd4d6b1f1771p-19, 0x1.3d6067a8a6a6p-22,
     0x1.672ad6cc9c6d4p-24, -0x1.9d88c29026bbap-25, 0x1.a5f02ca51055cp-27, -0x1.0546be772a8e2p-29,
     0x1.7a08fc2c5d222p-33, -0x1.ed031f8db48f4p-38},  // Error 2^-57.1.
};

/// erf(x) / x as a ratio in x^2, for |x| <= 3.875. Error 2^-22.0.
inline constexpr Numbers erf_numerator{
    {0x1.20dd7p+0, 0x1.3822dp-2, 0x1.0eb54ep-4, 0x1.0af61p-7, 0x1.32a946p-12}, {}};
inline constexpr Numbers erf_denominator{
    {0x1p+0, 0x1.34f972p-1, 0x1.4732f6p-3, 0x1.86f8a8p-6, 0x1.0d06d6p-9, 0x1.208c3cp-16}, {}};

/// ((a + 1/2) e^(a^2) erfc(a) - 1/2) / u in u - 1/2, where u = a / (a + 3), until erfc underflows.
inline constexpr Numbers erfc{
    {0x1.03148cp-2, -0x1.8df4cep-1, 0x1.5d407p+0, -0x1.b0fd8cp+0, 0x1.797a1ap+0, -0x1.86b83ap-1,
     0x1.aa96aap-10, 0x1.461e5cp-2, -0x1.eef8dep-4, -0x1.ee8bp-4},  // Error 2^-27.0.
    {0x1.03148b5f9261dp-2,   -0x1.8df4cdbd61a97p-1, 0x1.5d40a2324c59fp+0, -0x1.b0fdddbee444fp+0,
     0x1.79703b43828d2p+0,   -0x1.86984b2e406d7p-1, 0x1.2387215c6c826p-8, 0x1.426c153185991p-2,
     -0x1.2b7898a7d4d9ap-3,  -0x1.b58ada8c28023p-4, 0x1.b202eb03b42bep-4, 0x1.6ac45755bd5ccp-5,
     -0x1.17b55a817c8d8p-4,  -0x1.cbf176847b6f8p-6, 0x1.695ba23846b6ap-5, 0x1.9fedc0253d855p-6,
     -0x1.bbda2d6f6dffbp-6,  -0x1.9ef53235ddff3p-6, 0x1.9eb44a0cc3786p-7, 0x1.68d1ba6155776p-6,
     -0x1.31dd2b0d0cc7fp-12, -0x1.7c90e6179b88cp-7, -0x1.307a46cebb5cdp-8},  // Error 2^-56.7.
};

/// The bits of 2 / pi, after a word of zeros.
inline constexpr std::array<std::uint64_t, 20> two_over_pi{
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

}  // namespace skel::math::coefficients
