from perceptron_spec.cli import main

main()
