# One binary holds every reader's target; FUZZ_TARGET picks one. Without libFuzzer, it replays the corpus.
add_executable(fuzz_readers targets.cpp)
target_link_libraries(fuzz_readers PRIVATE lastcall_doctor lastcall_history lastcall_os)
if(LASTCALL_FUZZ)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
else()
  target_sources(fuzz_readers PRIVATE replay.cpp)
  add_test(NAME fuzz_corpus COMMAND fuzz_readers ${CMAKE_CURRENT_SOURCE_DIR}/corpus)
endif()
