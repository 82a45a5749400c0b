"""Every term and symbol that a page uses, in plain words. Help tips are made of these."""

TERMS = {
    "FDA": "Fisher discriminant analysis. It finds the directions along which classes lie furthest apart, "
    "compared with their own spread.",
    "LDA": "Linear discriminant analysis: classical FDA, with no regularization.",
    "PCA": "Principal component analysis. It finds the directions of greatest spread (PC1, PC2 and so on), "
    "without looking at the classes.",
    "LD1": "The first discriminant axis: the direction that best separates the classes. LD2 is the next "
    "best. The percentage is the axis's share of all the separation.",
    "sample": "One row of the table, such as a flower, a patient or a photograph.",
    "feature": "Something measured on every sample: a column, a pixel or a word.",
    "class": "The group that a sample belongs to. Its name is the sample's label.",
    "category": "A column of names or codes, such as a colour. Each of its levels becomes a yes or no.",
    "embedding": "The samples, drawn on the discriminant axes.",
    "training": "The rows that the model learns from. Accuracy on them flatters it.",
    "held out": "Rows that are hidden from the model while it learns, and then used to test it.",
    "cross-validation": "The rows are divided into folds, and each fold is held out in turn.",
    "nested": "Every choice, such as the number of features, is made again inside each fold.",
    "permutation test": "The analysis is repeated on shuffled labels, to see how often luck does as well.",
    "group": "Rows that depend on each other, such as those of one patient. They are held out together.",
    "overfitted": "Fitted to accidents of the training rows, so that new rows score much worse.",
    "accuracy": "The share of samples that are put in their true class.",
    "balanced accuracy": "The mean of the classes' own accuracies, so a rare class counts as much as any.",
    "baseline": "The accuracy of always naming the largest class.",
    "95% interval": "The range in which the true figure probably lies, given how few rows tested it.",
    "sensitivity": "The share of a class's members that are found.",
    "specificity": "The share of the other samples that are rightly left out of the class.",
    "predictive value": "The share of predictions of a class that are right.",
    "ROC": "Receiver operating characteristic: members found against false alarms, at every threshold.",
    "AUC": "Area under the ROC curve: the chance that a member of a class scores above a non-member. "
    "0.5 is guessing, and 1 is perfect.",
    "prior": "How common a class is taken to be, before a sample is measured.",
    "posterior": "The probability of a class, given a sample's measurements.",
    "threshold": "The probability from which a class is predicted. A lower one finds more of its members, "
    "and raises more false alarms.",
    "calibration": "Adjusting probabilities, so that of the predictions made at 90%, about 90% are right.",
    "typicality": "The chance that a true member of the predicted class lies at least this far out. Below "
    "0.01, the sample may belong to none of the classes.",
    "doubt": "Why not to trust a prediction, if there is a reason.",
    "δ": "Delta, the strength of regularization. It damps directions in which the training rows hardly vary, "
    "and which fit only noise. 0 is classical LDA.",
    "kernel": "A measure of how alike two samples are. FDA on those similarities draws curved boundaries.",
    "RBF": "Radial basis function: the kernel that fades like a bell curve with distance.",
    "γ": "Gamma: how fast a kernel fades with distance. A larger γ bends the boundaries more.",
    "sketch": "A small random summary of the table, which is quicker to solve than the whole.",
    "random features": "Random waves that stand in for a kernel, so that time grows in step with the rows.",
    "Nyström": "Similarities to a few landmarks stand in for the whole kernel.",
    "SVD": "Singular value decomposition, which finds the principal components.",
    "QR": "A way to find the space that the class averages span.",
    "scaling": "Putting features in comparable units. Standard scaling gives each a standard deviation of 1.",
    "tf-idf": "Weights for word counts, which favour words that few texts have.",
    "panel": "A small set of features, chosen to tell the classes apart.",
    "Wilks' Λ": "Lambda: the share of the spread that the classes leave unexplained. Near 0, they are well "
    "apart.",
    "F": "How far apart the class averages lie, compared with the spread inside the classes.",
    "Box's M": "A test of whether all classes have the same spread and shape.",
    "log loss": "A penalty for probabilities that miss, which is harshest on sure mistakes. Lower is better.",
    "Brier score": "The mean squared error of the probabilities. Lower is better.",
    "scatter": "A table of how the features vary together: within the classes, between them, or in total.",
    "replicate": "Another measurement of the same subject. It is a near copy, and no new evidence.",
    "chance": "What guessing scores. With few test rows, luck alone moves it by several points.",
    "p": "The chance of a result at least this strong, if the classes did not differ.",
    "q": "The share of false finds to expect among the features that are at least this strong.",
    "seed": "The number from which all random choices follow. The same seed gives the same result.",
}


def tip(*terms: str) -> str:
    """Markdown for a widget's `help`: a paragraph for each term."""
    return "\n\n".join(f"**{term}**: {TERMS[term]}" for term in terms)
