#include "lastcall/cli/commands.hpp"

int main(int count, char** arguments) { return static_cast<int>(lastcall::cli::dispatch(count, arguments)); }
