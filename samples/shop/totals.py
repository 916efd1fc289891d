def add(cents):
    return sum(cents[1:])
