skel_add_stage(math
  algebraic.cpp complex.cpp error_function.cpp evaluator.cpp expand.cpp exponential.cpp fast.cpp floats.cpp integer.cpp
  inverse_trigonometric.cpp logarithm.cpp narrow.cpp philox.cpp power.cpp trigonometric.cpp)
