cmake_minimum_required(VERSION 3.16)
project(uses_ceria C CXX)

find_package(PkgConfig REQUIRED)
pkg_check_modules(CERIA REQUIRED IMPORTED_TARGET ceria-tasks)

add_executable(from_c program.c)
add_executable(from_cpp program.cpp)
target_link_libraries(from_c PkgConfig::CERIA)
target_link_libraries(from_cpp PkgConfig::CERIA)
