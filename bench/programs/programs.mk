# One program for each runtime. The run script calls this in BUILD_DIR/bench/programs, with ROOT and TASKFLOW set.
vpath %.c $(ROOT)/bench/programs $(ROOT)/bench/scheduler
vpath %.cpp $(ROOT)/bench/programs
LIBRARIES = $(abspath ../../.libs)

OPTIONS = -O3 -g -march=native -DNDEBUG -pthread -Wall -Wextra -Wno-missing-field-initializers
CPPFLAGS = -MMD -D_GNU_SOURCE -I$(ROOT)/scheduler/include -I$(ROOT)/tasks/include -I$(ROOT)/bench
CFLAGS = $(OPTIONS)
CXXFLAGS = $(OPTIONS) -std=c++20
COMMON = main.o trees.o grids.o blocks.o serial.o measure.o

ceria: LIBS = -L$(LIBRARIES) -Wl,-rpath,$(LIBRARIES) -lceria-tasks -lceria
taskflow.o: CXXFLAGS += -isystem $(TASKFLOW)/include
onetbb: LIBS = -ltbb
gcc-openmp gcc-openmp.o: private CXX = g++ -fopenmp
llvm-openmp llvm-openmp.o: private CXX = clang++ -fopenmp

ceria taskflow onetbb gcc-openmp llvm-openmp: %: %.o $(COMMON)
	$(CXX) $(OPTIONS) -o $@ $^ $(LIBS) -lfftw3f -lm

gcc-openmp.o llvm-openmp.o: openmp.cpp
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<

-include $(wildcard *.d)
