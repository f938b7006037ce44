cmake_minimum_required(VERSION 3.20...4.0)
project(stringbp LANGUAGES CXX)

option(STRINGBP_WERROR "Treat compiler warnings as errors" OFF)
option(STRINGBP_SANITIZE "Check addresses and undefined behaviour at run time" OFF)

# OpenFst 1.8 needs at least C++17, and 1.7.9 does not compile as C++20.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

# Sets ${prefix}_INCLUDE_DIR, and ${prefix}_LIBRARY if a LIBRARY is named, or says how to get them.
# The hints keep the headers and the library from the same installation.
function(require_library prefix)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;HEADER;FOLDER;LIBRARY;DEBIAN;CONDA" "")
  find_path(${prefix}_INCLUDE_DIR ${arg_HEADER}
            HINTS $ENV{CONDA_PREFIX}/include PATH_SUFFIXES ${arg_FOLDER})
  if(arg_LIBRARY)
    find_library(${prefix}_LIBRARY ${arg_LIBRARY} HINTS ${${prefix}_INCLUDE_DIR}/../lib)
  endif()
  if(NOT ${prefix}_INCLUDE_DIR OR (arg_LIBRARY AND NOT ${prefix}_LIBRARY))
    message(FATAL_ERROR
      "${arg_NAME} was not found. Install it with one of these commands:\n"
      "  sudo apt-get install ${arg_DEBIAN}\n"
      "  conda install -c conda-forge ${arg_CONDA}")
  endif()
endfunction()
require_library(OPENFST NAME OpenFst HEADER fst/fst.h LIBRARY fst DEBIAN libfst-dev CONDA openfst)
require_library(LBFGS NAME libLBFGS HEADER lbfgs.h LIBRARY lbfgs DEBIAN liblbfgs-dev CONDA liblbfgs)
require_library(EIGEN NAME Eigen HEADER Eigen/Core FOLDER eigen3 DEBIAN libeigen3-dev CONDA eigen)

find_package(Threads REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cpp/*.cc)
list(FILTER sources EXCLUDE REGEX "/decoder/eigen/")
pybind11_add_module(_core NO_EXTRAS ${sources})
target_include_directories(_core PRIVATE cpp)
target_include_directories(_core SYSTEM PRIVATE ${OPENFST_INCLUDE_DIR})
target_link_libraries(_core PRIVATE ${OPENFST_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(_core SYSTEM PRIVATE ${LBFGS_INCLUDE_DIR})
target_link_libraries(_core PRIVATE ${LBFGS_LIBRARY})
target_compile_options(_core PRIVATE -Wall -Wextra -fopenmp-simd
                                     $<$<BOOL:${STRINGBP_WERROR}>:-Werror>)

# Eigen picks its vector instructions at compile time, so its one file is compiled for each set.
function(add_matrix_kernels name)
  add_library(${name} OBJECT cpp/decoder/eigen/kernels.cc)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PRIVATE cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${EIGEN_INCLUDE_DIR})
  target_compile_definitions(${name} PRIVATE STRINGBP_KERNELS=${name} Eigen=Eigen_${name})
  target_compile_options(${name} PRIVATE -O3 ${ARGN})
  target_sources(_core PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()
add_matrix_kernels(portable_kernels)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_matrix_kernels(avx2_kernels -mavx2 -mfma)
  add_matrix_kernels(avx512_kernels -mavx512f -mavx512dq -mfma)
  set_property(SOURCE cpp/decoder/matrix.cc PROPERTY COMPILE_DEFINITIONS STRINGBP_X86_KERNELS)
endif()

# OpenFst has no version macro; 1.8 renamed its flags. cpp/openfst/flags.cc explains the option.
file(STRINGS ${OPENFST_INCLUDE_DIR}/fst/flags.h prefixed_flags REGEX "FST_FLAGS_")
if(prefixed_flags)
  set_property(SOURCE cpp/openfst/flags.cc PROPERTY COMPILE_DEFINITIONS STRINGBP_FST_PREFIXED_FLAGS)
endif()
set_property(SOURCE cpp/openfst/flags.cc
             PROPERTY COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique>)

if(STRINGBP_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(_core PRIVATE ${sanitizers} -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  target_link_options(_core PRIVATE ${sanitizers})
endif()

set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core DESTINATION stringbp)

# pybind11 is compiled into the module, so its licence goes into the wheel.
file(GLOB pybind11_licence ${pybind11_INCLUDE_DIR}/../../pybind11-*.dist-info/licenses/LICENSE)
if(pybind11_licence AND SKBUILD_METADATA_DIR)
  install(FILES ${pybind11_licence} DESTINATION ${SKBUILD_METADATA_DIR}/licenses
          RENAME LICENSE.pybind11)
endif()
