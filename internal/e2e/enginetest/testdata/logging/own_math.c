/* Library functions that the project has its own versions of, with a state and a loop. */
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

double expm1(double x) { return x + history[0]++; }

/* These take the place of the weak ones. */
double replaceable(int i) { return history[1] += i; }
double aliased(int i) { return history[2] += i; }
