# One binary holds every reader's target; FUZZ_TARGET picks one. Without libFuzzer, it replays the corpus.
add_executable(fuzz targets.cpp)
target_link_libraries(fuzz PRIVATE lastcall_doctor)
if(LASTCALL_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz PRIVATE replay.cpp)
  add_test(NAME fuzz_corpus COMMAND fuzz ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
endif()
