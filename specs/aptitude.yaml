name: aptitude
description: >
  A nine-question course aptitude test in which every answer can change the verdict. It
  repairs `textbook/aptitude`, which says yes to everyone. No unit now fires on its bias
  alone, `reads` has a weight, and `persists` with `asks_why` clears the bias that it used
  to tie with. One strength of the three is still enough.
inputs: [puzzles, persists, asks_why, works_alone, explains, listens, reads, builds, explores]
labels:
  puzzles: Do you enjoy working out puzzles?
  persists: Do you keep going when your first idea fails?
  asks_why: Do you want to know why a method works?
  works_alone: Would you always rather work alone?
  explains: Do you like explaining your ideas?
  listens: Do you change your mind when you hear a better argument?
  reads: Do you read about subjects that you do not study?
  builds: Do you make things in your spare time?
  explores: Would you take a class in a field that is new to you?
  suits: {0: Another course may suit you better, 1: This course suits you}
units:
  problem_solving: {from: [puzzles, persists, asks_why], weights: [100, 50, 20], bias: -60}
  communication:   {from: [works_alone, explains, listens], weights: [-50, 50, 50], bias: -25}
  breadth:         {from: [reads, builds, explores], weights: [50, 50, 50], bias: -75}
  suits:           {from: [problem_solving, communication, breadth], weights: 100, bias: -99}
outputs: [suits]
truth_table: |
  puzzles persists asks_why works_alone explains listens reads builds explores | suits
  # problem solving
  1       -        -        -           -        -       -     -      -        | 1
  -       1        1        -           -        -       -     -      -        | 1
  # communication
  -       -        -        0           1        -       -     -      -        | 1
  -       -        -        0           -        1       -     -      -        | 1
  -       -        -        -           1        1       -     -      -        | 1
  # breadth
  -       -        -        -           -        -       1     1      -        | 1
  -       -        -        -           -        -       1     -      1        | 1
  -       -        -        -           -        -       -     1      1        | 1
unlisted_rows: 0
