# For carom-native.
BBCLASSEXTEND += "native"
