/* A library function that the project has its own version of, with a state and a loop. */
static double history[32];
static int calls;

double j1(double x)
{
    double sum = 0;
    history[calls++ % 32] = x;
    for (int i = 0; i < 32; i++) // logged
        sum += history[i];
    return sum / 32;
}
