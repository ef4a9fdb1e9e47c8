# One program for each runtime. ./run calls this in BUILD_DIR/bench/scheduler, with ROOT and TASKFLOW set.
VPATH = $(ROOT)/bench/scheduler:$(ROOT)/examples/fft
LIBRARIES = $(abspath ../../.libs)
STARPU = $(firstword $(foreach version,1.4 1.3,$(shell pkg-config --exists starpu-$(version) && echo starpu-$(version))))

OPTIONS = -O3 -g -march=native -DNDEBUG -pthread -Wall -Wextra -Wno-missing-field-initializers
CPPFLAGS = -MMD -D_GNU_SOURCE -I$(ROOT)/scheduler/include -I$(ROOT)/tasks/include -I$(ROOT)/examples
CFLAGS = $(OPTIONS) $(shell pkg-config --cflags openblas)
CXXFLAGS = $(OPTIONS) -std=c++20
COMMON = cases.o cholesky.o graphs.o measure.o
COMMON_LIBS = $(shell pkg-config --libs lapacke openblas) -lm

ceria: LIBS = -L$(LIBRARIES) -Wl,-rpath,$(LIBRARIES) -lceria-tasks -lceria
ceria: ceria_alone.o ceria_graphs.o classic.o idle_workers.o
taskflow.o: CXXFLAGS += -isystem $(TASKFLOW)/include
onetbb: LIBS = -ltbb
starpu.o: CXXFLAGS += $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(STARPU)))
starpu: LIBS = $(shell pkg-config --libs $(STARPU))
gcc-openmp gcc-openmp.o: CXX = g++ -fopenmp
llvm-openmp llvm-openmp.o: CXX = clang++ -fopenmp

ceria taskflow onetbb starpu gcc-openmp llvm-openmp: %: %.o $(COMMON)
	$(CXX) $(OPTIONS) -o $@ $^ $(LIBS) $(COMMON_LIBS)

gcc-openmp.o llvm-openmp.o: openmp.cpp
	$(CXX) $(CPPFLAGS) $(CXXFLAGS) -c -o $@ $<

-include $(wildcard *.d)
