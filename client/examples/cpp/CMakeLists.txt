# A project of its own, which uses an installed lowdim.
cmake_minimum_required(VERSION 3.25)
project(arc LANGUAGES CXX)

find_package(lowdim REQUIRED COMPONENTS client)
add_executable(arc arc.cc)
target_link_libraries(arc PRIVATE lowdim::client)

find_package(lowdim REQUIRED COMPONENTS core)
add_executable(arc_in_process arc_in_process.cc)
target_link_libraries(arc_in_process PRIVATE lowdim::core)
