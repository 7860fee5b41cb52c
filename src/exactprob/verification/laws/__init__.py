"""The functions of ``exactprob.stats`` as references: what they take, and their cases."""
