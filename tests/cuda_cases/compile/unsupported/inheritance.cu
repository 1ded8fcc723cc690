struct Base { int x; };
struct Derived : public Base { int y; };

__global__ void k(int* a) {
    Base base{1};
    Derived derived;
}

//@ plan == unsupported at line 2: inheritance is not supported...
