/* Preloaded, this gives a program a libcurl that cannot sign requests to S3. */
#include <dlfcn.h>
#include <stdarg.h>

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#undef curl_easy_setopt

CURLcode curl_easy_setopt(CURL *curl, CURLoption option, ...)
{
    CURLcode (*real)(CURL *, CURLoption, ...) = dlsym(RTLD_NEXT, "curl_easy_setopt");
    va_list arguments;

    va_start(arguments, option);
    /* On a 64-bit machine, a number travels as a pointer does. */
    void *value = va_arg(arguments, void *);
    va_end(arguments);
    return option == CURLOPT_AWS_SIGV4 ? CURLE_NOT_BUILT_IN : real(curl, option, value);
}
