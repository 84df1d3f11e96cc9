// Prints what a library's own getter says: ask_version LIBRARY FUNCTION KIND. The kinds are the getters' signatures.
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int count, char** arguments) {
  void* library = count == 4 ? dlopen(arguments[1], RTLD_LAZY) : NULL;
  void* getter = library != NULL ? dlsym(library, arguments[2]) : NULL;
  if (getter == NULL) {
    puts(dlerror());
    return 1;
  }
  int first = 0;
  int second = 0;
  if (strcmp(arguments[3], "result") == 0) first = (int)((size_t(*)(void))getter)();
  if (strcmp(arguments[3], "pointers") == 0) ((int (*)(int*, int*))getter)(&first, &second);
  printf("%d %d\n", first, second);
  return 0;
}
