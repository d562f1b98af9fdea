#include "cli/program.hpp"

int main(int argc, char** argv) {
    return graft::run_program(argc, argv);
}
