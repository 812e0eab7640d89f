@echo off
rem Builds the jar if it is missing or older than its sources, then runs it.
setlocal
set "SOCKETBENCH_ROOT=%~dp0"
set "JAR=%~dp0bench-cli\target\socketbench.jar"
set "JAVA=java"
if defined JAVA_HOME set "JAVA=%JAVA_HOME%\bin\java"

rem With -fullversion, java prints its version without starting a JVM. Java 8 reports 1.8.
set "MAJOR=25"
for /f "tokens=2,4" %%a in ('call "%JAVA%" -fullversion 2^>^&1') do (
  if "%%a"=="full" for /f "delims=.+-" %%v in ("%%~b") do set "MAJOR=%%v"
)
if %MAJOR% geq 25 goto check_jar
echo socketbench: needs JDK 25 or later, but "%JAVA%" is older; set JAVA_HOME to a newer JDK 1>&2
exit /b 1

:check_jar
if not exist "%JAR%" goto build
powershell -NoProfile -Command "Set-Location -LiteralPath $env:SOCKETBENCH_ROOT; $built = (Get-Item -LiteralPath $env:JAR).LastWriteTime; $sources = @(Get-Item pom.xml, bench-*\pom.xml) + @(Get-Item bench-*\src\main | Get-ChildItem -Recurse); if ($sources | Where-Object LastWriteTime -gt $built) { exit 1 }"
if not errorlevel 1 goto run

:build
echo Building socketbench.jar ... 1>&2
call mvn -B -q -f "%~dp0pom.xml" -Dmaven.test.skip=true -pl bench-cli -am package 1>&2
if errorlevel 1 exit /b 1
powershell -NoProfile -Command "(Get-Item -LiteralPath $env:JAR).LastWriteTime = Get-Date"

:run
"%JAVA%" -jar "%JAR%" %*
exit /b %errorlevel%
