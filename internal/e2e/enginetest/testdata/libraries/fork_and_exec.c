/* Only the loops that a child may run are lost. */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
static long table[400];
static int start_child(void) { return fork() == 0; }
static void later(void) {
    for (int i = 0; i < 400; i++) table[i] *= 3; // expect: sequential fork
}
int main(void) {
    for (int i = 0; i < 400; i++) table[i] = i; // expect: parallel
    pid_t child = fork();
    if (child == 0) {
        execlp("true", "true", (char *)NULL);
        _exit(1);
    }
    wait(NULL);
    for (int i = 0; i < 400; i++) table[i] += 2; // expect: parallel
    int is_child = start_child();
    later();
    if (!is_child && wait(NULL) > 0) printf("%ld\n", table[399]);
    return 0;
}
